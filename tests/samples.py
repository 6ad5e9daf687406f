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

EAF_OF_TWO = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT>
<HEADER>
  <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/talks/room.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="50"/>
  <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20talk.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="700"/>
</HEADER>
<TIME_ORDER>
  <TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="100"/><TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="300"/>
  <TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="500"/>
</TIME_ORDER>
<TIER TIER_ID="words@AB">
  <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
    <ANNOTATION_VALUE>so</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
</TIER>
<TIER TIER_ID="words@CD">
  <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="b" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
    <ANNOTATION_VALUE>yes</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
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
    "hts.lab": (
        "0 1000000 x^x-sil+b=aa@x_x/A:0_0_0/B:x-x-x@x-x\n"
        "1000000 3000000 x^sil-b+aa=x@1_2/A:0_0_0/B:1-1-2@1-1\n"
        "3000000 6000000 sil^b-aa+x=x@2_1/A:0_0_0/B:1-1-2@1-1\n"
    ),
    "states.lab": (
        "0 500000 x^x-sil+b=aa/A:0[2]\n500000 1000000 x^x-sil+b=aa/A:0[3]\n"
        "1000000 2000000 x^sil-b+aa=x/A:0[2]\n2000000 3000000 x^sil-b+aa=x/A:0[3]\n"
        "3000000 4000000 sil^b-aa+x=x/A:0[2]\n4000000 6000000 sil^b-aa+x=x/A:0[3]\n"
    ),
    "buckeye.phones": "signal a\nseparator ;\n#\n 0.1 122 sil\n 0.3 122 b; *\n 0.6 122 aa\n",
    "emu.esps": "#\n0.1 125 sil\n0.3 125 b\n0.6 125 aa\n",
    "one.mlf": '#!MLF!#\n"*/one.rec"\n0 1000000 sil\n1000000 3000000 b\n3000000 6000000 aa\n.\n',
    "aligner.json": (
        '{"start": 0, "end": 1, "tiers": {"phones": {"type": "interval", "entries": '
        '[[0, 0.1, "sil"], [0.1, 0.3, "b"], [0.3, 0.6, "aa"]]}}}'
    ),
    "timit.phn": "0 1600 sil\n1600 4800 b\n4800 9600 aa\n",
}

WHISPER = """{"segments": [
  {"start": 0.1, "end": 0.7, "text": " On 1 June", "speaker": "S0", "words": [
    {"word": " On", "start": 0.1, "end": 0.2, "score": 0.7, "speaker": "S0"},
    {"word": "1"},
    {"word": "June", "start": 0.5, "end": 0.7, "speaker": "S0"}]},
  {"start": 0.8, "end": 0.9, "text": "so", "words": [{"word": "so", "start": 0.8, "end": 0.9}]}
]}"""
TONES = "signal a\nnfields 1\n#\n 0.25 115 H*\n 0.5 115 L-L%\n"
SHARED = {
    "all.ctm": "a 1 0.1 0.2 b\nb.wav 1 0 0.2 d\na 1 0.3 0.3 aa\nb.wav 1 0.2 0.1 iy\n",
    "all.mlf": (
        '#!MLF!#\n"*/a.lab"\n1000000 3000000 b -3.5 bah\n3000000 6000000 aa -2\n'
        "6000000 7000000 sp\n.\n"
        '"*/b.rec"\n0 2000000 d -1 \\345\\274\\237\n2000000 3000000 iy\n///\n0 3000000 ow\n.\n'
    ),
}

HEADERLESS_PITCH_TIER = "0.1\t100\n0.5\t200\n0.9\t150\n"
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
