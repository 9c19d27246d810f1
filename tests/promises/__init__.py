"""What earlier versions offered and stored must go on working.

release-1.zip was written by commit 7ccaba2 and release-2.zip by 40bf048, and neither is ever
remade. Each holds a small course as that version left it, and a notebook of each coursework:
filled in with the model answers in the first, and half done in the second.
"""
