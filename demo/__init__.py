"""The demonstration: model-written submissions, taken from a download to an upload."""
