import pytest


@pytest.fixture
def agent(server, agent):
    """These tests tell runs apart by their values. `../sharing` covers what is withheld."""
    server.configure(share_verbatim=True)
    return agent
