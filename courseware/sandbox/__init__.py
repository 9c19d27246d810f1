"""The mechanism that runs untrusted code: processes, kernel, wire format, limits, confinement."""
