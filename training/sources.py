"""Where the training audio comes from. docs/voice-training.md gives each one's makers and licence."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recordings:
    """The files that match `pattern` in a Debian package, or in `owner/name@commit` on GitHub."""

    place: str
    pattern: str = "**/*"


def soundtracks(*packages: str) -> list[Recordings]:
    """Names the music folders of some Debian packages."""
    return [Recordings(package, "**/music/**/*") for package in packages]


FIRERED = Recordings("FireRedTeam/FireRedVAD@c30ec49e8cc6", "pretrained_models/onnx_models")
YAMNET = Recordings("Jaskaran197/Speaker-Detector@4ec29b6938f1", "yamnet.tflite")

# A whole game's soundtrack falls on one side, so that no composer's sound is on both.
MUSIC = [
    Recordings(package)
    for package in (
        "a7xpg-data", "asc-music", "asterisk-moh-opsound-g722", "colobot-common-sounds",
        "extremetuxracer-data", "fillets-ng-data", "freedink-data", "fretsonfire-songs-muldjord",
        "fretsonfire-songs-sectoid", "frozen-bubble-data", "gunroar-data", "hedgewars-data",
        "lincity-ng-data", "lugaru-data", "marsshooter-data", "megaglest-data",
        "nexuiz-music", "noiz2sa-data", "parsec47-data", "planetblupi-music-ogg",
        "rrootage-data", "singularity-music", "starfighter-data", "supertux-data", "titanion-data",
        "torus-trooper-data", "tumiki-fighters-data", "ufoai-music",
        "wesnoth-1.16-music", "xmoto-data", "zaz-data",
    )
]  # fmt: skip
EFFECTS = [
    Recordings(package, "**/*.[ow][ga][gv]")
    for package in (
        "colobot-common-sounds", "lincity-ng-data", "marsshooter-data", "starfighter-data",
        "supertux-data", "ufoai-sound",
    )
]  # fmt: skip
# Not trained on. The last three were generated: by MiniMax Music, and twice by ElevenLabs Music.
THRESHOLD_MUSIC = [
    *soundtracks("flare-game", "hyperrogue-music", "warzone2100-music"),
    Recordings("Crosery/agent-pocket@7e6106245353", "public/assets/audio/bgm/*.mp3"),
    Recordings("diegofer25/neon-siege@6cff1c8cd0ce", "client/assets/audio/music/*.mp3"),
    Recordings("mducharme/hyperwheel@aa84d7dcbd54", "public/music/*/spin-[12].mp3"),
]

# With how many utterances to draw from each.
SPEECH = {
    Recordings("asterisk-core-sounds-en-g722", "**/vm-*.g722"): 30,
    Recordings("asterisk-core-sounds-it-g722", "**/vm-*.g722"): 30,
    Recordings("asterisk-core-sounds-ru-g722", "**/vm-*.g722"): 30,
    Recordings("fillets-ng-data-cs", "**/cs/*.ogg"): 360,
    Recordings("hedgewars-data", "**/voices/[BDHMPS]*/*.ogg"): 90,
    Recordings("klettres-data", "**/klettres/*/*/*.ogg"): 160,
    Recordings("ktuberling-data", "**/sounds/*/*.*"): 200,
}

CHANTERS = Recordings("rneiss/PocketTorah@8a23287221dd", "data/audio/*-[1357H].mp3")
SOLOISTS = Recordings("MTG/turkish-makam-acapella-sections-dataset@d9126534467b", "*/*.wav")
# Sixteen singers of one piece, each on a track of their own.
CHORISTERS = Recordings("schufo/umss@0e6adcc8ba2c", "Datasets/ChoralSingingDataset/Nino_Dios/*/*.wav")
CHOIRS = Recordings("tmhglnd/mercury-playground@1cc5a0ee110a", "public/assets/samples/vocal/choir/*.wav")

# Sample packs. The shouts in `dvs2` are left for bench/voice.py.
PRODUCER_SPACE = "neshanjo/strudel-producer-space-samples@a117eab0fb5d"
POP_PHRASES = [Recordings(PRODUCER_SPACE, f"{pack}_*/*.wav") for pack in ("shv", "etv")]
BRIEF_VOICES = {
    "shouts": [
        Recordings(PRODUCER_SPACE, "dvs1/*.wav"),
        Recordings("sfzinstruments/karoryfer.272-merry-orks@a437e2c02014", "samples/*/*.wav"),
        Recordings("hedgewars-data", "**/voices/[BDHMPS]*/*.ogg"),
    ],
    "whispers": [Recordings(PRODUCER_SPACE, "whisper/*.wav")],
    "phrases": [Recordings(PRODUCER_SPACE, f"{pack}/*.wav") for pack in ("scifi", "sq")],
}
# Seven electronic songs. The stems with voices have VOX in their names.
STEMS = Recordings("ichbinsoftware/everythingisfree@e1d0d5c0422d", "src/*/*_Stem_*.m4a")

# Single notes, which are strung into melodies and chords.
_SAMPLES = "generative-music/samples-alex-bainter@c74c8e33e23b"
SUNG_NOTES = [Recordings("sfzinstruments/legato_vocal_tutorial@fac6461ee4c7", "Samples/vowel_*/*/*")]
HUMMED_NOTES = [Recordings(_SAMPLES, "samples/alex-hum-*/*")]
CHOIR_NOTES = [Recordings(_SAMPLES, "samples/sso-chorus-*/*")]
PLAYED_NOTES = [
    Recordings("sfzinstruments/aliexpress-erhu@6615047b2fd0", "Samples/sus/*"),
    *(
        Recordings("sfzinstruments/MTG.SoloSax@b494d256549b", f"*/Samples/{size}_[fp]_*")
        for size in ("sop", "alt", "ten")
    ),
    *(
        Recordings(_SAMPLES, f"samples/{name}/*")
        for name in (
            "sso-cor-anglais", "vcsl-tenor-sax-vib", "vsco2-cello-susvib-f", "vsco2-cellos-susvib-mp",
            "vsco2-flute-susvib", "vsco2-trombone-sus-mf", "vsco2-trumpet-sus-mf", "vsco2-violin-arcvib",
            "vsco2-violins-susvib",
        )
    ),
]  # fmt: skip

SOUNDFONTS = [
    Recordings(package, "**/*.sf[23]")
    for package in ("fluid-soundfont-gm", "musescore-general-soundfont", "timgm6mb-soundfont")
]
