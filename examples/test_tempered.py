from tempered import tempered_density

from flowseg.testing import check_node


def test_tempered_density():
    check_node(tempered_density)
