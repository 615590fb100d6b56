<weir version="1">
<graph name="e"><linkage/></graph>
<graph name="f"><linkage general="e"/></graph>
<graph name="g">
<nested graph="f"/>
</graph>
</weir>
