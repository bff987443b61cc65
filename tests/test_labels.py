import pandas as pd
import pytest

import simsupport as ss


def test_columns_named_by_numbers_are_never_taken_in_the_wrong_order():
    X, y = ss.Scenario(6, 2).sample(100)
    frame = pd.DataFrame(X, columns=range(2001, 2007))
    fit = ss.SupportSelector().fit(frame, y)
    assert fit.predict(frame.iloc[:, ::-1]) == pytest.approx(fit.predict(X))
    with pytest.raises(ValueError, match="labelled 2006, not 2001"):
        fit.transform(frame.iloc[:, ::-1])
