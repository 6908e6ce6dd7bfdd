"""The manifest and the signature."""

import datetime
import random
import subprocess

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12


def reseal(folder):
    """What someone would do to hide a change."""
    names = sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file() and p.name != "manifest.sha256")
    (folder / "manifest.sha256").write_bytes(subprocess.check_output(["sha256sum", *names], cwd=folder))


def forgive(folder):
    shots = folder / "shots.jsonl"
    shots.write_bytes(shots.read_bytes().replace(b'"fail"', b'"pass"'))


def test_the_manifest_is_what_sha256sum_writes(passed, copy_of):
    reseal(folder := copy_of(passed))
    assert (folder / "manifest.sha256").read_bytes() == (passed.folder / "manifest.sha256").read_bytes()


def test_one_changed_byte_in_any_file_fails(passed, copy_of, hil):
    folder, rng = copy_of(passed), random.Random(1)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) == 10
    for path in files:
        whole = path.read_bytes()
        # In the manifest also a hash's letter case, its separator and the last line end.
        places = [*range(70), len(whole) - 1] if path.suffix == ".sha256" else [rng.randrange(len(whole) or 1)]
        for place in places:
            path.write_bytes(whole[:place] + bytes([(whole or b" ")[place] ^ 0x20]) + whole[place + 1 :])
            assert hil("verify", folder)[0] == 1, (path, place)
        path.write_bytes(whole)
    assert hil("verify", folder)[0] == 0


def test_an_added_or_removed_file_fails(passed, copy_of, hil):
    (folder := copy_of(passed)).joinpath("traces", "extra.npy").touch()
    (folder / "run.json").unlink()
    assert hil("verify", folder) == (1, "run.json is missing\ntraces/extra.npy was added\n")
    (other := copy_of(passed, "other")).joinpath("manifest.sha256").unlink()
    assert hil("verify", other)[0] == 1


def test_building_the_report_again_does_not_launder_a_change(failed, copy_of, hil, pdf_text):
    forgive(folder := copy_of(failed))
    assert hil("report", folder)[0] == 1
    cover = pdf_text(folder / "report.pdf")[0]
    assert "INCOMPLETE" in cover and "shots.jsonl was changed" in cover
    assert hil("verify", folder) == (1, "shots.jsonl was changed\n")


def test_a_lost_report_can_be_built_again(passed, copy_of, hil):
    (folder := copy_of(passed)).joinpath("report.pdf").unlink()
    assert [hil(command, folder)[0] for command in ("verify", "report", "verify")] == [1, 0, 0]


@pytest.fixture
def make_key(tmp_path, monkeypatch):
    """A laboratory's file that signs, and its certificate."""
    monkeypatch.setenv("KEY_PASSPHRASE", "sesame")

    def make(stem):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
        name = x509.Name.from_rfc4514_string("CN=Test laboratory")
        day = datetime.timedelta(days=1)
        usage = x509.KeyUsage(True, True, *[False] * 7)
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        certificate = builder.add_extension(usage, True).sign(key, hashes.SHA256())
        locked = serialization.BestAvailableEncryption(b"sesame")
        (tmp_path / f"{stem}.p12").write_bytes(
            pkcs12.serialize_key_and_certificates(b"", key, certificate, None, locked)
        )
        (tmp_path / f"{stem}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
        (tmp_path / f"{stem}.toml").write_text(f'[signing]\npkcs12 = "{stem}.p12"\npassphrase_env = "KEY_PASSPHRASE"')
        return tmp_path / f"{stem}.toml", tmp_path / f"{stem}.pem"

    return make


def test_a_signature_names_its_maker_and_covers_the_evidence(failed, copy_of, hil, make_key):
    (laboratory, certificate), (_, impostor), folder = make_key("lab"), make_key("impostor"), copy_of(failed)
    assert hil("verify", folder, "--trust", certificate)[0] == 1
    assert hil("report", folder, "--lab", laboratory)[0] == 0
    assert (
        "Signature is Valid"
        in subprocess.run(["pdfsig", "-nocert", folder / "report.pdf"], capture_output=True, text=True).stdout
    )
    assert hil("verify", folder, "--trust", certificate)[0] == 0
    assert hil("verify", folder, "--trust", impostor)[0] == 1
    assert "anyone could claim" in hil("verify", folder)[1]

    pdf = (folder / "report.pdf").read_bytes()
    (folder / "report.pdf").write_bytes(pdf.replace(b"(afdd-hil)", b"(afdd-hal)"))
    reseal(folder)
    assert hil("verify", folder)[1].endswith("was changed after it was signed\n")
    (folder / "report.pdf").write_bytes(pdf)
    forgive(folder)
    reseal(folder)
    status, output = hil("verify", folder)
    assert (status, "signed for other evidence" in output) == (1, True)


def test_a_run_is_signed_as_it_ends_and_that_pdf_is_never_lost(project, hil, make_key, monkeypatch):
    laboratory, certificate = make_key("lab")
    folder = project.pytest("-k", "parallel", f"--hil-lab={laboratory}").folder
    assert hil("verify", folder, "--trust", certificate)[0] == 0
    assert not any(b"sesame" in p.read_bytes() or b"lab.p12" in p.read_bytes() for p in folder.glob("*.*"))
    signed = (folder / "report.pdf").read_bytes()
    assert "The new one is not signed" in hil("report", folder)[1]
    assert [hil(command, folder)[0] for command in ("report", "verify")] == [0, 0]
    assert [path.read_bytes() for path in folder.glob("report.superseded-*")] == [signed]

    monkeypatch.setenv("KEY_PASSPHRASE", "barley")
    status, output = hil("report", folder, "--lab", laboratory)
    assert (status, "wrong passphrase" in output) == (2, True)
