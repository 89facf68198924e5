import pytest

from stepwell.core.proof.testcount import count_in_output

CARGO = "test result: ok. {} passed; {} failed; 2 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"


@pytest.mark.parametrize(
    ("output", "executed"),
    [
        ("===== 3 passed, 1 skipped, 2 warnings in 0.12s =====", 3),
        ("1 failed, 2 passed, 1 xfailed in 61.02s (0:01:01)", 4),
        ("\x1b[32m== \x1b[1m5 passed\x1b[0m in 0.01s ==\x1b[0m\r\n", 5),
        ("== no tests ran in 0.01s ==", 0),
        ("4 skipped in 0.01s", 0),
        ("7 deselected in 0.01s", 0),
        ("Ran 4 tests in 0.001s\n\nOK (skipped=1)\n", 3),
        ("Ran 1 test in 0.001s\n\nFAILED (failures=1)\n", 1),
        ("Ran 0 tests in 0.000s\n\nOK\n", 0),
        ("Test Suites: 2 passed, 2 total\nTests:       1 failed, 2 skipped, 6 passed, 9 total\n", 7),
        ("Tests:       2 skipped, 2 total\n", 0),
        ("No tests found, exiting with code 0\n", 0),
        (" Test Files  1 passed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)\n", 3),
        ("No test files found, exiting with code 0\n", 0),
        (CARGO.format(3, 1) + CARGO.format(0, 0), 4),
        (CARGO.format(0, 0), 0),
        ("--- PASS: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\n--- SKIP: TestB (0.00s)\nok  \tm\t0.1s\n", 1),
        ('{"Action":"pass","Package":"m","Test":"TestA"}\n{"Action":"pass","Package":"m"}\n', 1),
        ("?   \tm\t[no test files]\nok  \tm/b\t0.1s [no tests to run]\n", 0),
        ("?   \tm\t[no test files]\nok  \tm/b\t0.1s\n", None),
        ("# tests 3\n# pass 2\n# fail 0\n# skipped 1\n", 2),
        (" 0 pass\n 2 skip\n 0 fail\nRan 2 tests across 1 file. [9.00ms]\n", 0),
        ("All checks passed!\n", None),
        ("the log says 0 passed in 3 seconds\n", None),
    ],
)
def test_summaries(output, executed):
    assert count_in_output(output) == executed
