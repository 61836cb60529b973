import pytest


@pytest.mark.parametrize("word", ["to_int", "to_real", "wX", "THEN", "IFF", "wnext", "Real", "div"])
def test_a_keyword_of_black_is_put_in_braces(ltlkit, word):
    result = ltlkit("convert", "-f", f'G("{word}" -> to_do)', "--to", "black")
    assert result.out == f"G(({{{word}}}) -> (to_do))\n"
