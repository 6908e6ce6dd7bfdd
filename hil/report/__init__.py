"""A stored run becomes a PDF, a page and a table. Any PDF can be built from `document`, `blocks` and `plot`."""
