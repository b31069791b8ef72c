<psmetrics>
 <metric><name>PS_GAP</name>
  <description lang="en">Cycles less
    instructions, in billions</description>
  <formula><math><apply><divide/>
   <apply><minus/><ci>papi_tot_cyc</ci><ci>PAPI_TOT_INS</ci></apply><cn>1e9</cn>
  </apply></math></formula></metric>
 <metric><name>Twice over</name>
  <formula><apply><times/><cn>2</cn><cn>1e9</cn>
   <apply><abs/><ci>PS_GAP</ci></apply></apply></formula></metric>
</psmetrics>
