from support.documents import run_examples


def test_the_examples_of_the_flight_page(tmp_path):
    assert run_examples("docs/flight.md", tmp_path) > 0
