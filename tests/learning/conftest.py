import pytest

from homeward.services.connections import Homeward, WithoutTemporal
from homeward.store import database
from tests.harness import MovableClock
from tests.learning.desk import Desk


@pytest.fixture
async def desk(site, claude):
    async with database.connect(site.database_url, MovableClock()) as db:
        yield Desk(Homeward(db, WithoutTemporal()))
