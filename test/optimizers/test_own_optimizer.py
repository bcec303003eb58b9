from support.documents import run_examples


def test_the_example_of_the_algorithms_page(tmp_path):
    assert run_examples("docs/algorithms.md", tmp_path) == 1
