"""Search for a mend: a few small edits that make an answer pass on typical inputs.

Every budget is one of work, never of seconds, so each machine finds the same mend.
"""
