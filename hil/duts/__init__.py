"""How each kind of device is reached. A kind is the module of its name, with a `FILE` model."""
