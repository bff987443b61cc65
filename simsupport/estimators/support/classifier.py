"""The selector as a scikit-learn classifier of two classes."""

from typing import Any

from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from ...table import Array
from .inputs import Inputs
from .selector import SupportSelector


class SupportClassifier(ClassifierMixin, SupportSelector):
    """A `SupportSelector` for two classes, whose ``predict`` returns labels.

    The fit is the same. The difference is that scikit-learn knows it for a classifier before it has
    seen y, and so puts both classes in every fold of a cross-validation. ``score`` is the accuracy.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((200, 20))
    >>> fit = SupportClassifier().fit(X, np.where(X[:, 3] > 0, "sick", "well"))
    >>> fit.selected_, fit.predict(2 * np.eye(20)[[3]]).tolist()
    ([3], ['sick'])
    """

    def predict(self, X: Any) -> Array:
        """Return the likelier of the two classes for each row."""
        chances = self.predict_proba(X)
        return self.classes_[chances.argmax(axis=1)]

    def _check_target(self, inputs: Inputs) -> None:
        if inputs.target.event is not None or inputs.outcome.levels != 2:
            raise ValueError(
                "Only binary classification is supported. For continuous values, grades or times, "
                "use SupportSelector."
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags, tags.classifier_tags.multi_class = None, False
        return tags
