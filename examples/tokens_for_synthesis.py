"""Fit once, save, and give every syllable a template token for a speech synthesiser.

python examples/tokens_for_synthesis.py [FOLDER with a subfolder per speaker]
"""

import sys

import sklearn_prosody as sp

syllables = (
    sp.read_corpus(sys.argv[1], speaker="folder") if sys.argv[1:] else sp.datasets.make_corpus()
)
syllables = sp.SwipePitch(n_jobs=-1).fit_transform(syllables)
sp.save_model(sp.make_template_pipeline(syllables, k=8).fit(syllables), "tokens.npz")

# For a large corpus: sklearn-prosody label tokens.npz FOLDER --speaker folder -o labels
model = sp.load_model("tokens.npz")
labelled = sp.label_segments(model, syllables)
print(labelled.filter(regex="^(label|template|level|code)").head().round(2).to_string())
print("Tokens:", *(f"<t{k}>" if k >= 0 else "<unvoiced>" for k in labelled["template"][:10]))

# And back: the first sentence's pitch in Hz, from its codes.
first = [track is syllables["pitch"].iloc[0] for track in syllables["pitch"]]
print(sp.stylize_pitch(model, syllables[first], use=labelled[first].filter(like="code")))
