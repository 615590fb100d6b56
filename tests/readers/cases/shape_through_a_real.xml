<weir version="1">
  <graph name="k">
    <size name="n"/>
    <array name="x" type="f64" shape="i64(sqrt(f64(n)))"/>
    <map over="i in 0:i64(sqrt(f64(n)))"><tasklet><do>x[i] += 1.0</do></tasklet></map>
  </graph>
</weir>
