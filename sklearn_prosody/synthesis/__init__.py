"""From a model back to pitch and sound."""
