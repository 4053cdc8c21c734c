import json
import signal
from dataclasses import dataclass

import pytest

from tfidf_spark.cli import main
from tfidf_spark.cli.session import Session


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def tfidf(request, capsys, monkeypatch, tmp_path):
    """The command, run in this process in an empty folder, on the shared session."""
    monkeypatch.setattr(Session, "_start", lambda *_: request.getfixturevalue("spark"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        outcome = Outcome(ended.value.code, *capsys.readouterr())
        assert outcome.code == code, outcome.err
        assert "Traceback" not in outcome.err
        return outcome

    return run
