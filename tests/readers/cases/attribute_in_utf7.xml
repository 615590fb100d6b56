<?xml version="1.0" encoding="UTF-7"?>
<weir version="1">
<graph +AG4-ame="g"/>
</weir>
