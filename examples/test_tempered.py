from tempered import tempered_density

from flowseg.testing import check_node, laws


def test_tempered_density():
    check_node(tempered_density, laws=laws.DENSITY)
