"""What earlier releases offered and stored must go on working.

release-1.zip was written by commit 7ccaba2, and is never remade. It holds a small course as that
release left it, and a notebook of each coursework filled in with the model answers.
"""
