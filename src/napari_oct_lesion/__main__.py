from napari_oct_lesion.cli.app import main

main()
