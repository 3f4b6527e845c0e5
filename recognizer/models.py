"""The pretrained model files: where they are, how they are fetched, and proof that they are the right ones."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from recognizer.errors import InputError

SHIPPED = Path(__file__).parent / "priors"


@dataclass(frozen=True)
class ModelFile:
    repository: str
    name: str
    sha256: str

    def is_at(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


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
NEURAL = (YUNET, SFACE)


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
                raise self._unavailable(f"{model.name} is not in the models folder")
            self._download(model)
            if not model.is_at(path):
                path.unlink()
                raise self._unavailable(f"the download of {model.name} has the wrong SHA-256")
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
            huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(model.repository, model.name), token=False)
            huggingface_hub.hf_hub_download(model.repository, model.name, local_dir=self.folder, token=False)
        except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
            raise self._unavailable(f"cannot download the models ({type(error).__name__})") from error

    def _unavailable(self, cause: str) -> ModelsUnavailable:
        files = " and ".join(f"{model.name} (from huggingface.co/{model.repository})" for model in NEURAL)
        return ModelsUnavailable(
            f"{cause}: put {files} in {self.folder}, name another folder with --models, or use --profile classic"
        )
