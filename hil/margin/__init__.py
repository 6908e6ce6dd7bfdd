"""`hil margin`: hundreds of varied shots a case, to tell how likely a device is to pass."""
