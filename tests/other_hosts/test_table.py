import pytest

from stepwell.hosts.headless.base import headless_agents
from stepwell.hosts.table import HOSTS, host_traces
from stepwell.model import wiring
from stepwell.model.errors import BadFile
from stepwell.store.records.config_parser import parse_config


def test_the_names_that_lower_layers_keep_agree_with_the_table():
    hosts = HOSTS.values()
    assert list(wiring.RUN_HOSTS) == ["auto", *(agent.name for agent in headless_agents())]
    assert set(wiring.INSTRUCTION_FILES) == {host.instructions for host in hosts}
    assert set(wiring.HOST_FOLDERS) == {*host_traces().rule_folders, *(host.skills.split("/")[0] for host in hosts)}


def test_the_config_takes_only_a_host_that_works_unattended():
    assert parse_config('[run]\nhost = "Codex"\n')["run"] == {"host": "codex"}
    with pytest.raises(BadFile, match=r"`run\.host` must be one of auto, claude, codex, gemini"):
        parse_config('[run]\nhost = "cursor"\n')
