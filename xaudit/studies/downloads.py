"""Where each of the studies' data sets is to be had."""

_KERMANY = (
    "download ChestXRay2017.zip of Kermany et al. from "
    "https://data.mendeley.com/datasets/rscbjbr9sj/2, and unpack it so that this folder holds "
    "NORMAL and PNEUMONIA"
)
_PHOTO = "any photograph of {}, such as one of ImageNet's class {} from https://image-net.org"

DOWNLOADS = {
    "data/chest_xray/train": _KERMANY,
    "data/chest_xray/test": _KERMANY,
    "data/imagenet_val/images": "download ILSVRC2012's validation images from "
    "https://image-net.org, and put them in a folder for each WordNet id, such as n01440764",
    "data/imagenet_val/boxes.csv": "download ILSVRC2012's validation boxes from "
    "https://image-net.org, and list them under the columns file, x0, y0, x1, y1",
    "data/photos/cock.jpg": _PHOTO.format("a rooster", "n01514668"),
    "data/photos/great_white_shark.jpg": _PHOTO.format("a great white shark", "n01484850"),
    "data/photos/catdog.png": "download it from https://github.com/eclique/RISE",
    "data/aneurisk/Merged_Aneurysm.csv": "merge the cases' tables of Emory University's "
    "AneuriskWeb (http://ecm2.mathcs.emory.edu/aneuriskweb), with a row for each aneurysm",
    "data/davidson/labeled_data.csv": "download it from "
    "https://github.com/t-davidson/hate-speech-and-offensive-language",
    **{
        f"data/trac1/agr_{tongue}_{part}.csv": "download it from https://github.com/kmi-linguistics/trac-1"
        for tongue in ("en", "hi")
        for part in ("train", "dev", "fb_gold")
    },
    "models/pneumonia_resnet18.safetensors": "make it with `xaudit train pneumonia_resnet18`, and "
    "copy that model.safetensors here",
}
