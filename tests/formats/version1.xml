<?xml version="1.0" encoding="UTF-8"?>
<weir version="1">
  <graph name="search" machine="true" source="tour.weir" at="3:1">
    <size name="count" at="3:15"/>
    <value name="limit" type="f64" at="3:28"/>
    <array name="x" type="f64" shape="count" at="3:40"/>
    <array name="found" type="i64" at="3:55"/>
    <transient name="k" type="i64" at="4:3"/>
    <state label="start">
      <tasklet label="reset" at="4:3">
        <do>k = 0</do>
        <do at="5:3">found = -1</do>
      </tasklet>
    </state>
    <state label="test" at="6:3"/>
    <state label="hit">
      <tasklet label="note" at="7:5">
        <do>found = k</do>
      </tasklet>
    </state>
    <return label="done" at="8:5"/>
    <transition from="start" to="test"/>
    <transition from="test" to="done" if="k &gt;= count" at="6:3"/>
    <transition from="test" to="hit" if="x[k] &gt; limit"/>
    <transition from="test" to="test" at="9:3">
      <do>k += 1</do>
    </transition>
    <transition from="hit" to="start" if="limit &lt; 0.0">
      <do>limit = 0.0</do>
    </transition>
  </graph>
  <graph name="tour" reassociate="true" flush-denormals="true" source="tour.weir" at="12:1">
    <array name="A" type="f64" shape="n, m" strides="m + 2, 1"/>
    <size name="n"/>
    <size name="m" type="i32"/>
    <symbol name="shift"/>
    <value name="if_2" external="if" type="f32"/>
    <array name="keys" type="i32" shape="n"/>
    <array name="bins" type="f64" shape="16"/>
    <array name="places" type="i64" shape="m"/>
    <array name="z" type="c128" shape="n"/>
    <function name="weight" parameters="f64 f32" result="f64" pure="true" at="1:1"/>
    <function name="weight_2" external="weight" parameters="f64" result="f64" pure="true"/>
    <function name="trace" parameters="i64 f64*" source="other %22file%22.weir" at="2"/>
    <constant name="odd" type="f64" shape="4">nan, inf, -inf, -0.0</constant>
    <constant name="unit" type="c128">complex(0.0, 1.0)</constant>
    <constant name="table" type="u8" shape="3, 3">
      1, 2, 3,
      4, 5, 6,
      7, 8, 255
    </constant>
    <transient name="sums" type="f64" shape="n" storage="heap" alignment="64" at="13:3"/>
    <transient name="total" type="f64"/>
    <state>
      <map label="rows" over="i in 0:n" threading="parallel" sharing="dynamic" collapse="1" chunk="4" threads="2" at="14:3">
        <transient name="pair" type="f64" shape="2" strides="2" storage="stack"/>
        <tasklet label="clear" at="15:5">
          <do>sums[i] = 0.0</do>
          <do>pair[0] = odd[3]</do>
        </tasklet>
        <reduce label="row" over="j in 0:m" types="i32" unordered="true" at="16:5">
          <tasklet label="row.add">
            <do>sums[i] += A[i, j]</do>
          </tasklet>
        </reduce>
        <tasklet label="scale">
          <do>let t = weight(sums[i], if_2) + pair[0]</do>
          <do>z[i] = unit * c128(t if t &lt; 1.0 else weight_2(t))</do>
        </tasklet>
      </map>
      <map label="scatter" over="i in 0:n" vector="true" width="4">
        <tasklet label="bin">
          <do>if keys[i] &gt; 0i32: bins[i64(keys[i]) % 16] max= sums[i] * f64(table[1, 2])</do>
        </tasklet>
      </map>
      <tasklet label="zero">
        <do>total = 0.0</do>
      </tasklet>
      <contract label="dot" over="i in 0:n, j in 0:min(i, m)">
        <tasklet label="dot.add">
          <do>total += A[i, j] * sums[i]</do>
        </tasklet>
      </contract>
    </state>
    <state>
      <map label="columns" over="j in 0:m" threading="serial" sharing="static">
        <nested label="find" graph="search" at="20:5">
          <pass to="count">n</pass>
          <pass to="limit">total / 2.0</pass>
          <pass to="x" axes="a">A[n - a - 1, j]</pass>
          <pass to="found">places[j]</pass>
        </nested>
      </map>
    </state>
    <loop label="down" over="t in n - 1:-1:-2" at="22:3">
      <scope label="once">
        <bind name="key" type="i32">i64(keys[t])</bind>
        <bind name="next">key + shift</bind>
        <branch label="skip" if="next &lt; 0">
          <continue/>
          <else>
            <loop label="halve" while="total &gt; 1.0">
              <state>
                <tasklet label="report">
                  <do>total = total * 0.5</do>
                  <do>trace(next, &amp;sums[t])</do>
                </tasklet>
              </state>
              <branch label="enough" if="total &lt; sums[t]">
                <break target="once"/>
              </branch>
            </loop>
          </else>
        </branch>
      </scope>
    </loop>
    <state>
      <nested label="again" graph="search">
        <pass to="count">n</pass>
        <pass to="limit">1.0</pass>
        <pass to="x">sums</pass>
        <pass to="found">places[0]</pass>
      </nested>
    </state>
  </graph>
</weir>
