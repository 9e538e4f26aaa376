"""Images, made small and stripped of their metadata before anything is sent."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from fairness_core.analysis.study import Progress
from fairness_core.content.material import Material, with_roles
from fairness_core.data.reading import LoadedTable, Source
from fairness_core.data.reading.names import find_column
from fairness_core.errors import InputError
from fairness_core.spec.review_spec import ReviewSpec

EXTENSIONS = ("png", "jpg", "jpeg", "webp")
MAX_IMAGES = 2000
MAX_BYTES = 20 << 20
MAX_PIXELS = 40_000_000
SENT_SIDE = 1024

# Gives the file that a cell of the table names.
Finder = Callable[[str], Source]


def is_image(name: str) -> bool:
    return name.lower().rpartition(".")[2] in EXTENSIONS


def under(folder: Path) -> Finder:
    """A table may be someone else's, so its cells reach nothing outside its own folder."""
    root = folder.resolve()

    def find(cell: str) -> Source:
        try:
            path = (root / cell.replace("\\", "/")).resolve()
            exists = path.is_relative_to(root) and path.is_file()
        except (OSError, ValueError, RuntimeError):
            raise InputError("The image's name is not a file name.", "Correct it.") from None
        if not path.is_relative_to(root):
            raise InputError("The image is outside the table's folder.", "Move it there.")
        if not exists:
            raise InputError("There is no image file of that name.", "Correct it.")
        return Source(path.name, path)

    return find


def among(sources: Sequence[Source]) -> Finder:
    """A cell is only ever matched with these files' names, and never opened as a path."""
    by_name = {source.name: source for source in sources}

    def find(cell: str) -> Source:
        if source := by_name.get(cell) or by_name.get(PurePosixPath(cell.replace("\\", "/")).name):
            return source
        raise InputError("No image of that name was uploaded.", "Upload it.")

    return find


def bare_images(sources: Sequence[Source], spec: ReviewSpec, progress: Progress) -> Material:
    """Images that no table describes. They share one prompt, if any."""
    frame = pd.DataFrame({"image": [source.name for source in sources]})
    frame = frame.assign(prompt=spec.prompt) if spec.prompt else frame
    return Material("images", frame, images=_pictures(frame["image"].tolist(), among(sources), progress))


def images_in(table: LoadedTable, spec: ReviewSpec, find: Finder, progress: Progress) -> Material:
    frame, by = with_roles(table.frame, spec, "image", find_column(table.frame, spec.image or "", "image"))
    return Material(
        "images", frame, table.notices, images=_pictures(frame["image"].tolist(), find, progress), by=by
    )


def _pictures(names: Sequence[str], find: Finder, progress: Progress) -> list[bytes | InputError]:
    if len(names) > MAX_IMAGES:
        raise InputError(
            f"There are more than the limit of {MAX_IMAGES:,} images.", "Review a sample.", "data"
        )
    pictures: list[bytes | InputError] = []
    for place, name in enumerate(names):
        progress(place / len(names), "Reading the images")
        try:
            pictures.append(picture(find(name)))
        except InputError as error:
            pictures.append(error)
    if isinstance(pictures[0], InputError) and not any(isinstance(found, bytes) for found in pictures):
        first = pictures[0].problems[0]
        raise InputError(
            f"No image could be read. The first is '{names[0]}'. {first.text}", first.remedy, "data"
        )
    return pictures


def picture(source: Source) -> bytes:
    """An upright JPEG of the pixels alone: a camera's or a generator's notes stay behind."""
    from PIL import Image, ImageOps

    smaller = "Save a smaller copy."
    too_large = InputError(f"The image has more than the limit of {MAX_PIXELS // 10**6} megapixels.", smaller)
    if source.path.stat().st_size > MAX_BYTES:
        raise InputError(f"The image is larger than the limit of {MAX_BYTES >> 20} MB.", smaller)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(source.path, formats=("PNG", "JPEG", "WEBP")) as file,
        ):
            if file.width * file.height > MAX_PIXELS:
                raise too_large
            file.draft("RGB", (SENT_SIDE, SENT_SIDE))
            image = ImageOps.exif_transpose(file)
            # Converting 16 bits would clip nearly every pixel to white.
            image = image.point(lambda level: level / 256).convert("L") if image.mode == "I;16" else image
            image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError):
        raise InputError("The file is damaged, or is no PNG, JPEG or WebP image.", "Save it again.") from None
    image.thumbnail((SENT_SIDE, SENT_SIDE))
    flat, content = Image.new("RGB", image.size, "white"), io.BytesIO()
    flat.paste(image, mask=image)
    flat.save(content, "JPEG", quality=88)
    return content.getvalue()
