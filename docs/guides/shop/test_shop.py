import shop


def test_total():
    assert shop.total([20, 30]) == 50


def test_empty_cart():
    assert shop.total([]) == 0
