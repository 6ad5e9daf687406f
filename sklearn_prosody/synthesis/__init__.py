"""For speech synthesis: pitch tokens, training targets, resynthesis and comparing renditions."""
