"""Small data sets in the formats of the toolkits, drawn from a fixed seed."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SHAPES = ("disc", "box")
FONT = ImageFont.load_default(32)


def draw_shapes(folder: Path, count: int, size: int) -> None:
    """Pictures of one shape each. They are listed in `coco.json`, `masks.txt` and `classes.txt`."""
    rng, images, annotations = np.random.default_rng(0), [], []
    for number in range(count):
        kind = number % len(SHAPES)
        width, height = rng.integers(size * 3 // 4, size + 1, 2).tolist()
        (x, y), (w, h) = (
            rng.integers(size // low, size // high, 2).tolist() for low, high in ((16, 4), (3, 2))
        )
        mask = Image.new("L", (width, height))
        pen = ImageDraw.Draw(mask)
        (pen.rectangle if kind else pen.ellipse)([x, y, x + w, y + h], fill=kind + 1)
        pixels = rng.integers(0, 80, (height, width, 3), np.uint8)
        pixels[np.asarray(mask) > 0, kind] = 240
        Image.fromarray(pixels).save(folder / f"shape{number}.png")
        mask.save(folder / f"mask{number}.png")
        images.append({"id": number + 1, "file_name": f"shape{number}.png", "width": width, "height": height})
        outline = [x, y, x + w, y, x + w, y + h, x, y + h]
        annotations.append(
            {"id": number + 1, "image_id": number + 1, "category_id": kind + 1, "iscrowd": 0}
            | {"bbox": [x, y, w, h], "area": w * h, "segmentation": [outline]}
        )
    categories = [{"id": number, "name": name} for number, name in enumerate(SHAPES, 1)]
    coco = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    (folder / "coco.json").write_text(json.dumps(coco))
    (folder / "masks.txt").write_text("".join(f"shape{n}.png mask{n}.png\n" for n in range(count)))
    (folder / "classes.txt").write_text("".join(f"shape{n}.png {n % len(SHAPES)}\n" for n in range(count)))


def line_of(text: str, width: int = 192) -> Image.Image:
    """`text` in black on white, 48 pixels high."""
    image = Image.new("RGB", (width, 48), "white")
    ImageDraw.Draw(image).text((6, 4), text, "black", FONT)
    return image


def draw_text(folder: Path, count: int) -> None:
    """Numbers alone and on pages. They are listed in `lines.txt` and `pages.txt`."""
    rng = np.random.default_rng(0)
    with (folder / "lines.txt").open("w") as lines, (folder / "pages.txt").open("w") as pages:
        for number in range(count):
            page, regions = Image.new("RGB", (480, 360), "white"), []
            for row, text in enumerate(map(str, rng.integers(10**7, 10**9, 4))):
                x, y = int(rng.integers(20, 260)), 30 + 80 * row
                page.paste(line := line_of(text), (x, y))
                right, bottom = x + line.width, y + line.height
                regions.append(
                    {"transcription": text, "points": [[x, y], [right, y], [right, bottom], [x, bottom]]}
                )
            line.save(folder / f"line{number}.png")
            page.save(folder / f"page{number}.png")
            lines.write(f"line{number}.png\t{text}\n")
            pages.write(f"page{number}.png\t{json.dumps(regions)}\n")
