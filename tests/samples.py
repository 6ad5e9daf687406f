"""Small files in each format, which the tests read and the fuzzer starts from."""

TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 1
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "words"
        xmin = 0
        xmax = 1
        intervals: size = 2
        intervals [1]:
            xmin = 0
            xmax = 0.25
            text = ""
        intervals [2]:
            xmin = 0.25
            xmax = 1
            text = "LABEL"
    item [2]:
        class = "TextTier"
        name = "tones"
        xmin = 0
        xmax = 1
        points: size = 1
        points [1]:
            number = 0.5
            mark = "H*"
"""

EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT>
<HEADER><MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" TIME_ORIGIN="0"/></HEADER>
<TIME_ORDER>
  <TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="200"/><TIME_SLOT TIME_SLOT_ID="t2"/>
  <TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="800"/>
</TIME_ORDER>
<TIER TIER_ID="syllables" PARENT_REF="words">
  <ANNOTATION><REF_ANNOTATION ANNOTATION_ID="s2" ANNOTATION_REF="w" PREVIOUS_ANNOTATION="s1">
    <ANNOTATION_VALUE>ŋɛ</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
  <ANNOTATION><REF_ANNOTATION ANNOTATION_ID="s1" ANNOTATION_REF="w">
    <ANNOTATION_VALUE>a</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
</TIER>
<TIER TIER_ID="words">
  <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="w" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t3">
    <ANNOTATION_VALUE>aŋɛ &amp; co</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
</TIER>
<TIER TIER_ID="halves" PARENT_REF="words">
  <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="h1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
    <ANNOTATION_VALUE/></ALIGNABLE_ANNOTATION></ANNOTATION>
  <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="h2" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
    <ANNOTATION_VALUE>x</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
</TIER>
</ANNOTATION_DOCUMENT>
"""

# Each is sil from 0 to 0.1, b to 0.3, and aa to 0.6.
LINE_FORMATS = {
    "htk.lab": "0 1000000 sil -71.2\n1000000 3000000 b -80.5 word\n3000000 6000000 aa\n",
    "seconds.lab": "0.0 0.1 sil\n0.1 0.3 b\n0.3 0.6 aa\n",
    "xlabel.lab": "signal a\nnfields 1\n#\n\t0.1\t125\tsil\n 0.3 121 b\n 0.6 121 aa\n",
    "kaldi.ctm": ";; a comment\nutt 1 0 0.1 sil 0.9\nutt 1 0.1 0.2 b\nutt 1 0.30 0.3 aa 1\n",
    "audacity.txt": "0,000\t0,100\tsil\n\\\t100\t4000\n0,1\t0,3\tb\n0,3\t0,6\taa\n",
    "timit.phn": "0 1600 sil\n1600 4800 b\n4800 9600 aa\n",
}

PITCH_TIER = '"ooTextFile"\n"PitchTier"\n0 1 3\n0.1\t100\n0.5\t200\n0.9\t150\n'
PITCH = (
    'File type = "ooTextFile"\nObject class = "Pitch 1"\n\n0\n1\n2\n0.01\n0.1\n600\n2\n'
    "0.5\n2\n120\n0.9\n0\n0\n0.4\n1\n0\n0\n"
)
SEGMENTS = "audio,start,end,speaker,label,tone\nx/a.wav,0.1,0.45,03,nan,1\nx/a.wav,0.5,0.9,3,NA,2\n"
CONTOURS = {
    "long.csv": "filename,start,end,time,f0\n" + "".join(f"a,1,2,1.{i},1{i}0\n" for i in range(5)),
    "wide.csv": "id;f0_1;f0_2;f0_3;f0_4\na;100,5;NA;120;130\n",
}
