"""Find a mend: a few small edits that make a wrong answer pass.

program.py gathers the student's code, and search.py edits it and runs it on a bench.py, with a
guide.py to what right answers do. truth.py says whether a mend is shown, and credit.py what it
earns. finding.py puts these together.
"""
