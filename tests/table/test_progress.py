import pytest

from simsupport.table import progress, progress_bar


def job(title, **options):
    with progress_bar(3, "fold", title, **options) as advance:
        for _ in range(3):
            advance()


def test_a_short_job_is_silent_unless_asked(capsys):
    job("Short")
    assert capsys.readouterr().err == ""
    job("Asked", shown=True)
    assert "Asked: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("shown", [None, False])
def test_only_the_outermost_long_job_has_a_bar(shown, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOGGED", 0)
    with pytest.raises(KeyError), progress_bar(1, "fit", "Outer", shown=shown):  # noqa: PT012
        job("Inner")
        raise KeyError
    job("Next")
    text = capsys.readouterr().err
    assert ["Outer" in text, "Inner" in text, "Next" in text] == [shown is None, False, True]
