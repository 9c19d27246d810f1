"""The files that Moodle and Canvas give and take."""
