"""Read by nbgrader, formgrader and courseware alike, so that all three give the same marks."""

c = get_config()

c.CourseDirectory.course_id = "machine-learning"

# The notebooks state these limits to students: change both together.
c.Examiner.call_seconds = 10
c.Examiner.cell_seconds = 600
c.Examiner.memory_mb = 6144
c.Examiner.scratch_mb = 100
c.Examiner.output_characters = 10_000
c.Examiner.barred_packages = ["scipy", "sklearn"]

# An answer that one, two or three small edits would make right gets this share of what they would
# gain. The notebooks state this too.
c.Examiner.slip_share = [0.6, 0.4, 0.25]

# A cell that needs longer is first tried with the model's functions standing in for the student's.
# No mark depends on this. Keep it at about twice the time of the model answers' slowest cell.
c.Examiner.turn_seconds = 12

# Feedback shows which items of a mark scheme were earned and missed.
c.Review.show_items = True

# Late work loses this share of the available marks for each day or part of one.
# c.Lateness.per_day = 0.05
# c.Lateness.zero_after_days = 7

# A submission that uses more than this in all is left to a person.
c.Examiner.submission_seconds = 7200

# True lets students' code run with your own rights where it cannot be confined, as on macOS.
c.Examiner.allow_unconfined = False

# The examiner repairs, runs and scores a submission in one step.
c.Autograde.sanitize_preprocessors = ["courseware.plugin.Examine"]
c.Autograde.autograde_preprocessors = []
c.Autograde.exporter_class = "courseware.plugin.AnyNotebook"  # whatever its name or state

# `courseware feedback` makes better pages, but nbgrader's own must not give the tests away either.
c.GenerateFeedback.preprocessors = [
    "nbgrader.preprocessors.GetGrades",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]
