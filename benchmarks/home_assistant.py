"""The home guide's entities and automation, in the real Home Assistant, with mosquitto on loopback.

It runs in Home Assistant's own environment, which needs a newer Python than farface does:

    HOME_ASSISTANT/bin/python benchmarks/home_assistant.py FARFACE GALLERY VIDEO
"""

import asyncio
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components.image import async_get_image
from homeassistant.setup import async_setup_component

GUIDE = Path(__file__).parents[1] / "docs/home.md"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


async def started(folder: Path, broker: int) -> core.HomeAssistant:
    (folder / "configuration.yaml").touch()
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    config = {
        "homeassistant": {},
        "http": {"server_host": "127.0.0.1", "server_port": free_port()},
        "automation": [yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1])],
    }
    for name in ("homeassistant", "http", "mqtt"):
        assert await async_setup_component(hass, name, config), name
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    answers = {"broker": "127.0.0.1", "port": broker}
    if "other_settings" in flow["data_schema"].schema:
        answers["other_settings"] = {"set_client_cert": False, "set_ca_cert": "off"}
    await hass.config_entries.flow.async_configure(flow["flow_id"], answers)
    assert await async_setup_component(hass, "automation", config)
    await hass.async_start()
    return hass


async def main(farface: str, gallery: str, video: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, port, pictures = Path(name), free_port(), []
        (config := folder / "farface.toml").write_text(
            f"data = 'data'\n[cameras.door]\nsource = '{Path(video).absolute()}'\nrealtime = true\n"
            f"[mqtt]\nhost = '127.0.0.1'\nport = {port}\npictures = true\n"
        )
        subprocess.run([farface, "enroll", gallery, "--config", config], check=True)
        broker = subprocess.Popen(["mosquitto", "-p", str(port)], stderr=subprocess.DEVNULL)
        try:
            hass, last = await started(folder, port), {}

            async def phone(call):
                pictures.append(await async_get_image(hass, call.data["data"]["image"].rpartition("/")[2]))

            hass.services.async_register("notify", "mobile_app_phone", phone)
            run = await asyncio.create_subprocess_exec(farface, "run", "--config", config, stdout=subprocess.DEVNULL)
            while run.returncode is None:
                last |= {each.entity_id: each.state for each in hass.states.async_all() if each.state != "unavailable"}
                await asyncio.sleep(0.2)
            await hass.async_stop()
        finally:
            broker.terminate()
    print(*sorted(last.items()), sep="\n")
    assert pictures and all(each.content.startswith(b"\xff\xd8") for each in pictures)
    print(f"the phone got {len(pictures)} pictures")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
