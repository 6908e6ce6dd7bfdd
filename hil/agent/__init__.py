"""The process that a detector runs in, on this computer or on a board.

It needs Python 3.9, numpy 1.19 and nothing else of this package.
"""
