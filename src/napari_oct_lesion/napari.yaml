name: napari-oct-lesion
display_name: OCT Lesion
categories: [Segmentation, Measurement]
contributions:
  commands:
    - id: napari-oct-lesion.panel
      title: Open the OCT Lesion panel
      python_name: napari_oct_lesion.ui.panel:Panel
    - id: napari-oct-lesion.read
      title: Read an OCT cube
      python_name: napari_oct_lesion.ui.hooks:get_reader
    - id: napari-oct-lesion.write_mask
      title: Save a lesion mask
      python_name: napari_oct_lesion.ui.hooks:write_mask
    - id: napari-oct-lesion.sample
      title: Open the simulated cube
      python_name: napari_oct_lesion.ui.hooks:sample_layers
  widgets:
    - command: napari-oct-lesion.panel
      display_name: Review
  readers:
    - command: napari-oct-lesion.read
      filename_patterns:
        ["*.img", "*.dcm", "*.dicom", "*.vol", "*.e2e", "*.xml", "*.fda", "*.fds", "*.nii",
         "*.nii.gz", "*.mhd", "*.mha", "*.npy", "*.tif", "*.tiff", "*.png", "*.jpg", "*.jpeg",
         "*.bmp"]
      accepts_directories: true
  writers:
    - command: napari-oct-lesion.write_mask
      display_name: Lesion mask
      layer_types: [labels]
      filename_extensions: [.tif]
  sample_data:
    - command: napari-oct-lesion.sample
      key: simulated-cube
      display_name: Simulated cube with subretinal fluid
