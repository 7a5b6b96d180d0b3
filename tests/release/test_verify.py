"""A release that has been meddled with fails, and the fault names the claim."""

import hashlib
import json
import shutil
import tracemalloc
import zipfile
from dataclasses import replace

import pytest

from audio.containers.decode import decode
from audio.containers.label import label_for
from checks.suite import check_loop
from checks.verdict import Check
from delivery.formats import FORMATS
from release.facts import filled_in
from release.pages.documents import zip_documents
from release.verification.audit import audit_release
from release.verification.remeasure import remeasure
from release.versions import read_manifest
from support.errors import LoopkilnError
from tests.release.making import make_release

TOWN, BATTLE = "01_town_120bpm_Cmaj", "02_battle_150bpm"


def faults_of(path, measure=TOWN):
    inspection = audit_release(path)
    measured = [remeasure(claim) for claim in inspection.audio if measure and measure in claim.track.stem]
    return {
        (fault.file, fault.claim): fault.detail for found in (inspection.faults, *measured) for fault in found
    }


def edit_manifest(folder, change, rewrite_texts=False):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    for file in (file for track in manifest["tracks"] for file in track["files"]):
        data = (folder / file["name"]).read_bytes()
        file.update(sha256=hashlib.sha256(data).hexdigest(), size_bytes=len(data))
    (folder / "manifest.json").write_text(json.dumps(manifest))
    if rewrite_texts:
        manifest["texts"] = zip_documents(read_manifest(folder))
        (folder / "manifest.json").write_text(json.dumps(manifest))
        for name, text in manifest["texts"].items():
            (folder / name).write_bytes(filled_in(text, read_manifest(folder)).encode())


def zip_of(folder, path, prefix="", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for file in sorted(folder.iterdir(), reverse=True):
            archive.write(file, prefix + file.name)
    return path


@pytest.fixture
def ogg(unpacked, tmp_path):
    return shutil.copytree(unpacked["ogg"], tmp_path / "ogg")


@pytest.fixture
def wav(unpacked, tmp_path):
    return shutil.copytree(unpacked["wav"], tmp_path / "wav")


def test_an_untouched_release_verifies(released, unpacked):
    assert len(audit_release(released).audio) == 6
    assert not faults_of(released, measure="_")
    assert not faults_of(unpacked["ogg"], measure=None)


def test_the_same_loops_give_the_same_bytes(released, tmp_path):
    again = make_release(tmp_path)
    assert {p.name: p.read_bytes() for p in again.iterdir()} == {
        p.name: p.read_bytes() for p in released.iterdir()
    }


def test_each_zip_holds_the_manifest_of_its_own_files(unpacked):
    for kind in unpacked:
        manifest = read_manifest(unpacked[kind])
        assert (manifest.formats, manifest.zips) == ([kind], {})
        assert " MB" not in (unpacked[kind] / "README.txt").read_text(encoding="utf-8")


def test_zipping_again_is_no_fault(ogg, released, tmp_path):
    readme = ogg / "README.txt"
    readme.write_bytes(readme.read_bytes().replace(b"\n", b"\r\n"))
    with zipfile.ZipFile(zip_of(ogg, tmp_path / "mac.zip", "My Pack/"), "a") as archive:
        archive.mkdir("My Pack")
        archive.writestr("__MACOSX/My Pack/._README.txt", "x")
        archive.writestr("My Pack/.DS_Store", "x")
    assert not faults_of(tmp_path / "mac.zip")
    folder = shutil.copytree(released, tmp_path / "v1")
    zip_of(ogg, folder / read_manifest(folder).zips["ogg"].name)
    assert not faults_of(folder, measure=None)


def test_swapped_files(ogg):
    town, battle = ogg / f"{TOWN}.ogg", ogg / f"{BATTLE}.ogg"
    first = town.read_bytes()
    town.write_bytes(battle.read_bytes())
    battle.write_bytes(first)
    assert faults_of(ogg, measure=None)[town.name, "sha256"] == f"it is really {battle.name}"
    edit_manifest(ogg, lambda manifest: None)
    assert {"length", "tempo", "name", "loop points and tags"} <= {claim for _, claim in faults_of(ogg)}


def test_renamed_missing_and_added_files(ogg):
    (ogg / f"{TOWN}.ogg").rename(ogg / "01_town_90bpm.ogg")
    (ogg / "LICENSE.txt").unlink()
    (ogg / "extras").mkdir()
    (ogg / "extras" / ".hidden").write_text("x")
    assert set(faults_of(ogg)) == {
        (f"{TOWN}.ogg", "missing"),
        ("01_town_90bpm.ogg", "added"),
        ("LICENSE.txt", "missing"),
        ("extras/.hidden", "added"),
    }


@pytest.mark.parametrize("kind", ["wav", "ogg"])
def test_a_louder_file_with_its_hash_updated(kind, unpacked, tmp_path):
    folder = shutil.copytree(unpacked[kind], tmp_path / kind)
    manifest, path = read_manifest(folder), folder / f"{TOWN}.{kind}"
    louder, tags = decode(path).clip.with_gain(0.2), manifest.about.tags_for("Town")
    (town, *_), format = manifest.tracks, FORMATS[kind]
    data = format.encode([louder], 0, town.delivery.settings_for(kind)[0])
    path.write_bytes(format.labelled(data, label_for(tags, town.main.loop, town.bar_pulse)))
    edit_manifest(folder, lambda manifest: None)
    faults = faults_of(folder)
    assert faults[path.name, "loudness"].startswith("it measures -13.")
    assert not {"sha256", "loop points and tags"} & {claim for _, claim in faults}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("README.txt", "3 music loops", "30 music loops"),
        ("README.txt", "120.0", "121.0"),
        ("README.txt", "No listening", "Much listening"),
        ("LICENSE.txt", "CC-BY-4.0", "CC0-1.0"),
        (f"{TOWN}.ogg.import", "loop=true", "loop=false"),
    ],
)
def test_edited_text(ogg, name, old, new):
    (ogg / name).write_bytes((ogg / name).read_bytes().replace(old.encode(), new.encode()))
    (detail,) = faults_of(ogg, measure=None).values()
    assert new in detail
    assert old in detail


@pytest.mark.parametrize(
    ("claim", "change"),
    [
        ("loudness", lambda track: track["files"][0]["measured"].update(lufs=-12.0)),
        ("true peak", lambda track: track["files"][0]["measured"].update(true_peak_dbtp=-9.0)),
        ("rms", lambda track: track["files"][0]["measured"]["checks"]["rms"].update(value=-10)),
        ("tempo", lambda track: track["pulse"].update(bpm=126.0)),
        ("key", lambda track: track.update(key="F# major")),
    ],
)
def test_a_lie_told_in_both_manifest_and_readme(wav, claim, change):
    edit_manifest(wav, lambda manifest: change(manifest["tracks"][0]), rewrite_texts=True)
    assert (f"{TOWN}.wav", claim) in faults_of(wav)


def test_a_wav_stripped_of_its_loop_points(wav):
    path = wav / f"{TOWN}.wav"
    path.write_bytes(path.read_bytes().replace(b"smpl", b"junk"))
    edit_manifest(wav, lambda manifest: None)
    assert set(faults_of(wav)) == {(path.name, "loop points and tags")}


def test_the_listing_and_zips_are_held_to_the_releases_manifest(released, tmp_path):
    folder = shutil.copytree(released, tmp_path / "v1")
    listing, zips = folder / "listing.html", read_manifest(folder).zips
    listing.write_bytes(listing.read_bytes().replace(b"3 loops", b"4 loops"))
    (folder / zips["wav"].name).write_bytes((folder / zips["wav"].name).read_bytes()[:9999])
    assert set(faults_of(folder, measure=None)) == {("listing.html", "text"), (zips["wav"].name, "zip")}


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_odd_names_in_a_zip_are_faults_and_nothing_is_written(ogg, tmp_path):
    with zipfile.ZipFile(zip_of(ogg, tmp_path / "odd.zip"), "a") as archive:
        archive.writestr("../outside.txt", "x")
        archive.writestr("LICENSE.txt", (ogg / "LICENSE.txt").read_bytes())
    before = set(tmp_path.rglob("*"))
    assert set(faults_of(tmp_path / "odd.zip")) == {("../outside.txt", "added"), ("LICENSE.txt", "added")}
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("header_lies", [False, True])
def test_a_huge_member_is_not_unpacked(ogg, tmp_path, header_lies):
    (ogg / "README.txt").unlink()
    with zipfile.ZipFile(
        zip_of(ogg, tmp_path / "big.zip"), "a", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("README.txt", bytes(40 << 20))
        if header_lies:
            archive.getinfo("README.txt").file_size = 100
    tracemalloc.start()
    faults = faults_of(tmp_path / "big.zip", measure=None)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(faults) == {("README.txt", "unreadable")}
    assert peak_bytes < 10 << 20


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format=99), "needs a newer loopkiln"),
        (lambda manifest: manifest.update(tracks=[]), "damaged"),
        (lambda manifest: manifest["tracks"][0]["files"][0]["measured"].update(rate=0), "damaged"),
        (lambda manifest: manifest["tracks"][0]["pulse"].update(beats_per_bar=0), "damaged"),
        (lambda manifest: manifest["tracks"][0]["files"][0].update(name="../ogg/README.txt"), "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_used(ogg, change, message):
    edit_manifest(ogg, change)
    with pytest.raises(LoopkilnError, match=message):
        audit_release(ogg)


def test_what_is_no_release_gets_a_clear_error(tmp_path, ogg):
    (tmp_path / "notes.zip").write_text("not a zip")
    with pytest.raises(LoopkilnError, match=r"notes\.zip cannot be read as a zip"):
        audit_release(tmp_path / "notes.zip")
    with pytest.raises(LoopkilnError, match=r"has no manifest\.json"):
        audit_release(tmp_path)
    with pytest.raises(LoopkilnError, match="neither stored nor deflated"):
        audit_release(zip_of(ogg, tmp_path / "bz.zip", method=zipfile.ZIP_BZIP2))


def test_after_a_change_of_analysis_only_fixed_measures_can_fault_a_file(wav, monkeypatch):
    def other_opinion(*arguments, **options):
        report = check_loop(*arguments, **options)
        failed = {"wrap_click": Check("fail", 9, 6, note="it clicks")}
        return replace(report, checks=report.checks | failed, pulse=None, key=None)

    monkeypatch.setattr("delivery.file_checks.check_loop", other_opinion)
    assert {"wrap_click", "tempo", "key"} <= {claim for _, claim in faults_of(wav)}
    monkeypatch.setattr("release.verification.remeasure.ANALYSIS_VERSION", 999)
    assert not faults_of(wav)
    edit_manifest(
        wav, lambda manifest: manifest["tracks"][0]["files"][0]["measured"].update(lufs=-12.0), True
    )
    assert (f"{TOWN}.wav", "loudness") in faults_of(wav)


def test_our_meter_does_not_vouch_for_itself(wav, monkeypatch):
    monkeypatch.setattr(
        "delivery.file_checks.check_loop", lambda *given, span: replace(check_loop(*given), lufs=-12.0)
    )
    edit_manifest(
        wav, lambda manifest: manifest["tracks"][0]["files"][0]["measured"].update(lufs=-12.0), True
    )
    assert set(faults_of(wav)) == {(f"{TOWN}.wav", "second meter")}


@pytest.mark.parametrize(
    "reference", ["{nothing}", "{seconds}", "{lufs min track=x}", "{lufs min colour=red}"]
)
def test_a_text_that_shows_no_fact_is_a_fault(ogg, reference):
    edit_manifest(ogg, lambda manifest: manifest["texts"]["README.txt"].append(reference))
    assert reference in faults_of(ogg, measure=None)["README.txt", "text"]
