"""The pretrained model files: where they are, how they are fetched, and proof that they are the right ones."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from recognizer.errors import InputError

SHIPPED = Path(__file__).parent / "priors"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class ModelFile:
    repository: str
    name: str
    sha256: str
    on_hub: str = ""  # its path in the repository, if that is not its name
    terms: str = ""  # if they are not free

    def is_at(self, path: Path) -> bool:
        return digest(path) == self.sha256


YUNET = ModelFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
)
SFACE = ModelFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
ARCFACE = ModelFile(
    "immich-app/buffalo_s",
    "w600k_mbf.onnx",
    "9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
    "recognition/model.onnx",
    "InsightFace allows the arcface model for non-commercial research only",
)


class ModelsUnavailable(InputError):
    pass


class ModelStore:
    """A folder that the user names is only read. Without one, files are downloaded once into the user's cache."""

    def __init__(self, folder: Path | None = None, device: str = "cpu") -> None:
        self.may_download = folder is None
        self.folder = Path(folder) if folder else platformdirs.user_cache_path("farface") / "models"
        self.device = device

    def has(self, model: ModelFile) -> bool:
        return (self.folder / model.name).is_file()

    def path(self, model: ModelFile) -> Path:
        path = self.folder / model.name
        if not path.is_file():
            if not self.may_download:
                raise self._unavailable(model, f"{model.name} is not in the models folder")
            self._download(model)
            if not model.is_at(path):
                path.unlink()
                raise self._unavailable(model, f"the download of {model.name} has the wrong SHA-256")
        elif not model.is_at(path):
            raise ModelsUnavailable(f"{path} is damaged or another version (wrong SHA-256): delete or replace it")
        return path

    def _download(self, model: ModelFile) -> None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        import huggingface_hub

        huggingface_hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        print(f"Downloading {model.name} from huggingface.co", file=sys.stderr)
        try:
            # Asking first fails at once where there is no hub. The download would try again for 23 s.
            name = model.on_hub or model.name
            huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(model.repository, name), token=False)
            fetched = huggingface_hub.hf_hub_download(model.repository, name, local_dir=self.folder, token=False)
            Path(fetched).replace(self.folder / model.name)
        except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
            raise self._unavailable(model, f"cannot download the models ({type(error).__name__})") from error

    def _unavailable(self, missing: ModelFile, cause: str) -> ModelsUnavailable:
        files = " and ".join(
            f"{model.name} (from huggingface.co/{model.repository}{model.on_hub and f', as {model.on_hub}'})"
            for model in ([missing] if missing == ARCFACE else [YUNET, SFACE])
        )
        return ModelsUnavailable(
            f"{cause}: put {files} in {self.folder}, name another folder with --models, or use --profile classic"
        )
