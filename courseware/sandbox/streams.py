"""What code prints, kept within a limit."""

import io
import sys
import warnings

PRINTED_BY_A_CALL = 1_000_000  # characters: room for the marked lines among a student's own


class Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(PRINTED_BY_A_CALL - self.tell(), 0)])
        return len(text)

    def take(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text


class _Stderr(Printed):
    def __init__(self, stdout: Printed) -> None:
        super().__init__()
        self._stdout = stdout

    def write(self, text: str) -> int:
        # A progress bar is harmless. IPython may stand between it and us.
        writer = sys._getframe(1)
        modules = [frame.f_globals.get("__name__") for frame in (writer, writer.f_back) if frame]
        if "tqdm.utils" in modules:
            return len(text)
        self._stdout.write(text)
        return super().write(text)


class Streams:
    """Stdout, with stderr in it too, and stderr. They never change, as code may keep one."""

    def __init__(self) -> None:
        self.out = Printed()
        self.err = _Stderr(self.out)
        self.install()
        warnings.showwarning = lambda text, kind, *_, **__: print(f"{kind.__name__}: {text}")
        sys.unraisablehook = lambda ignored: None  # it may come in the middle of any later test

    def install(self) -> None:
        sys.stdout, sys.stderr = self.out, self.err
