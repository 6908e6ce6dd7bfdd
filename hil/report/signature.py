"""Signs a PDF with the laboratory's key, and checks such a signature. Neither uses the network."""

import io
import logging
import os
import warnings
from pathlib import Path

from hil.errors import InputError
from hil.results.laboratory import Signing

with warnings.catch_warnings(action="ignore"):  # it imports DSA, which cryptography deprecates
    from pyhanko.keys import load_certs_from_pemder_data
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.pdf_utils.misc import PdfError
    from pyhanko.pdf_utils.reader import PdfFileReader
    from pyhanko.sign import signers
    from pyhanko.sign.signers import SimpleSigner
    from pyhanko.sign.validation import SignatureCoverageLevel, validate_pdf_signature
    from pyhanko_certvalidator import ValidationContext

for name in ("pyhanko", "pyhanko_certvalidator"):  # they log a traceback for each answer that is no
    logging.getLogger(name).setLevel(logging.CRITICAL)


def load_signer(signing: Signing) -> SimpleSigner:
    passphrase = None
    if signing.passphrase_env:
        if signing.passphrase_env not in os.environ:
            raise InputError(f"{signing.pkcs12}: set {signing.passphrase_env} to its passphrase")
        passphrase = os.environ[signing.passphrase_env].encode()
    try:
        signer: SimpleSigner = SimpleSigner.load_pkcs12_data(signing.pkcs12.read_bytes(), (), passphrase)
    except OSError as error:
        raise InputError(f"{signing.pkcs12}: {error.strerror}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{signing.pkcs12}: not a PKCS #12 key and certificate, or the wrong passphrase") from error
    return signer


def signed(pdf: bytes, signing: Signing) -> bytes:
    about = signers.PdfSignatureMetadata(field_name="Laboratory", reason="Issue of the test report")
    out: io.BytesIO = signers.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(pdf)), about, load_signer(signing))
    return out.getvalue()


def check_signature(pdf: Path, evidence_sha256: str, trusted: Path | None) -> tuple[bool, str]:
    """Whether the signature holds, and what that means. Only with `trusted`, a certificate, does it name its maker."""
    try:
        roots = list(load_certs_from_pemder_data(trusted.read_bytes())) if trusted else []
    except ValueError as error:
        raise InputError(f"{trusted}: not a certificate in PEM or DER form") from error
    try:
        reader = PdfFileReader(io.BytesIO(pdf.read_bytes()))
        status = validate_pdf_signature(reader.embedded_signatures[0], ValidationContext(trust_roots=roots))
        signer, covers = status.signing_cert.subject.human_friendly, reader.trailer["/Info"]["/Keywords"]
    except (PdfError, ValueError, LookupError, TypeError):
        return False, f"{pdf.name} has no readable signature"
    if not (status.intact and status.valid and status.coverage == SignatureCoverageLevel.ENTIRE_FILE):
        return False, f"{pdf.name} was changed after it was signed"
    if covers != evidence_sha256:
        return False, f"{pdf.name} was signed for other evidence than this folder now holds"
    if trusted and not status.trusted:
        return False, f"{pdf.name} is signed by {signer}, whom {trusted} does not vouch for"
    proof = f"vouched for by {trusted}" if trusted else "a name that anyone could claim: give --trust to check it"
    return True, f"{pdf.name} is signed by {signer}, {proof}"
