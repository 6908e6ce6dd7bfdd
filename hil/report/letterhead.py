"""The laboratory's details and logo, as a run folder keeps them."""

import io

from hil.errors import InputError
from hil.results.laboratory import DETAILS, LOGO, Laboratory

LOGO_PIXELS = (900, 300)


def laboratory_files(laboratory: Laboratory) -> dict[str, bytes]:
    """This also tries the key, so that a wrong one costs no night's run."""
    files = {DETAILS: laboratory.model_dump_json(indent=1).encode()}
    if laboratory.signing:
        from hil.report.signature import load_signer

        load_signer(laboratory.signing)
    if laboratory.logo:
        from PIL import Image

        try:
            with Image.open(laboratory.logo) as image:
                image.thumbnail(LOGO_PIXELS)
                image.convert("RGBA").save(png := io.BytesIO(), "PNG")
        except (OSError, Image.DecompressionBombError) as error:
            raise InputError(f"{laboratory.logo}: the `logo` must be a PNG or JPEG file: {error}") from error
        files[LOGO] = png.getvalue()
    return files
