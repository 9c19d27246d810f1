"""What earlier versions offered and stored must go on working.

release-1.zip was written by commit 7ccaba2, release-2.zip by 40bf048 and release-3.zip by f5b4398,
and none is ever remade. Each holds a small course as that version left it, with model-written work,
and a notebook of each coursework: with the model answers in the first, and half done in the others.
"""
