"""The project in the docs' pictures: a small shop, after a night's run whose agent is a script."""

from support.night import Night
from support.repo import Repo, agent, scratch_environment

CART = '''"""What a customer is about to buy."""

from dataclasses import dataclass, field
from decimal import Decimal


@dataclass
class Cart:
    prices: list[Decimal] = field(default_factory=list)

    def add(self, price: str, quantity: int = 1) -> None:
        self.prices += [Decimal(price)] * quantity

    def total(self) -> Decimal:
        return sum(self.prices, Decimal(0))
'''
CART_WITH_CODES = (
    CART.replace("import Decimal\n", 'import Decimal\n\nCODES = {"WELCOME": 10, "STAFF": 25}\n')
    .replace(
        """        return sum(self.prices, Decimal(0))
""",
        """        percent = CODES.get(code.upper(), 0)
        return sum(self.prices, Decimal(0)) * (100 - percent) / 100
""",
    )
    .replace("total(self)", 'total(self, code: str = "")')
)
SHIPPING = "def shipping(total):\n    return 0 if total >= {} else 5\n"
SHIPPING_TEST = "from shop.shipping import shipping\n\n\ndef test_a_basket_of_45():\n    assert shipping(45) == {}\n"
DISCOUNT_TEST = """from shop.cart import Cart


def test_a_code_takes_its_percentage_off():
    cart = Cart()
    cart.add("20.00", quantity=2)
    assert cart.total("welcome") == 36
"""
PLAN = """# Refunds

A customer can return single lines of an order within 30 days.

## Steps

1. Add `Order.refund(lines)`, which returns the amount to pay back.
2. Share a discount out over the lines, so that a refund never exceeds what was paid.
3. Refund shipping only when every line is returned.

## The rule for rounding

```python
def share(line: Decimal, order: Order) -> Decimal:
    return (line * order.paid / order.subtotal).quantize(CENT)
```

| Case | Refund |
|---|---|
| One line of two, with `WELCOME` | 18.00 |
| Every line | All that was paid |
"""


def writes(files, message):
    scripts = [f"cat > {path} <<'END'\n{text}END" for path, text in files.items()]
    return "\n".join([*scripts, f"cat <<'END'\n{message}\nEND"])


def build(folder):
    repo = Repo.create(folder / "shop", scratch_environment(folder / "home"))
    repo.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
    repo.write("shop/__init__.py", "")
    repo.write("shop/cart.py", CART)
    repo.write("shop/shipping.py", SHIPPING.format(50))
    repo.write("tests/test_shipping.py", SHIPPING_TEST.format(5))
    repo.commit_all("Start the shop")
    repo.ok("init", "--check", "test=python -m pytest -q")
    repo.ok("phase", "add", "Checkout")
    repo.ok("phase", "add", "After the sale")
    night = Night(repo)
    _plan(night)
    night.save()
    repo.ok("start", "readme")
    repo.write("README.md", "# Shop\n\nRun the tests with `pytest`.\n")
    repo.ok("done", "--type", "docs")
    night.report()
    _stop_at_a_plan(repo.worktree("refunds"))
    return repo


def _plan(night):
    night.task("readme", title="Say how to run the tests", step="1.1")
    night.task(
        "discounts",
        writes(
            {"shop/cart.py": CART_WITH_CODES, "tests/test_discounts.py": DISCOUNT_TEST},
            "`Cart.total` now takes a discount code, in any case. An unknown code takes nothing off.",
        ),
        title="Apply discount codes", step="1.2", after=["readme"], type="feat",
    )  # fmt: skip
    night.task(
        "shipping",
        writes(
            {"shop/shipping.py": SHIPPING.format(40), "tests/test_shipping.py": SHIPPING_TEST.format(0)},
            "Shipping is free from 40. One test expected the old limit, so I changed it.",
        ),
        title="Ship free from 40", step="1.3", after=["readme"], type="feat",
    )  # fmt: skip
    night.task(
        "receipt",
        writes({"shop/receipt.py": 'def receipt(cart):\n    return f"Total: {cart.total():.2f}"\n'}, "Added it."),
        title="Print a receipt", step="1.4", after=["discounts", "shipping"], type="feat",
    )  # fmt: skip
    night.task(
        "tax",
        'stepwell ask "Do the listed prices already include VAT?"',
        title="Show VAT on the receipt", step="1.5", after=["receipt"],
    )  # fmt: skip
    night.task("refunds", title="Refund part of an order", step="2.1", after=["discounts", "tax"])
    night.task("emails", title="Email the receipt", step="2.2", after=["receipt", "tax"])
    night.task("sales", title="Report a month's sales", step="2.3", after=["refunds", "emails"])


def _stop_at_a_plan(worktree):
    worktree.replace(".stepwell/tasks/refunds.md", '["discounts", "tax"]', "[]")
    worktree.ok("flow", "start", "apex", "refunds", "--stage", "plan", env=agent())
    worktree.write(".stepwell/work/refunds/PLAN.md", PLAN)
    worktree.refused("flow", "advance", env=agent())
