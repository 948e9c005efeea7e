<PAMDataset>
  <PAMRasterBand band="1">
    <Metadata>
      <MDI key="STATISTICS_MAXIMUM">138</MDI>
      <MDI key="STATISTICS_MEAN">123.49867083333</MDI>
      <MDI key="STATISTICS_MINIMUM">111.16</MDI>
      <MDI key="STATISTICS_STDDEV">6.1329584184537</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
</PAMDataset>
