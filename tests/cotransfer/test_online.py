import numpy as np
from river.checks import check_estimator

from cotransfer import CoTransfer, Pairs
from cotransfer.online import CoTransferClassifier


def test_it_keeps_rivers_contract():
    assert CoTransferClassifier()._unit_test_skips() == set()
    check_estimator(CoTransferClassifier())


def test_it_goes_on_learning_from_a_fitted_model_without_labels():
    random = np.random.default_rng(0)

    def pairs(count, shift):
        genuine = np.arange(count) % 4 == 0
        return Pairs.of(*random.normal(shift - genuine[:, None], 1, (2, count, 12)), genuine)

    def stream(given):
        return [(dict(enumerate(row)), label) for row, label in zip(np.hstack(given.views), given.genuine, strict=True)]

    model = CoTransfer.fit(pairs(2000, 0), pairs(200, 1))
    classifier, test = CoTransferClassifier((range(12), range(12, 24)), model, batch=40), stream(pairs(500, 1))
    before = np.mean([classifier.predict_one(x) == label for x, label in test])
    for x, _ in stream(pairs(4000, 1)):
        classifier.learn_one(x)
    assert before < 0.95 < np.mean([classifier.predict_one(x) == label for x, label in test])
