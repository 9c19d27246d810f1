"use strict";
{% include "saving.js" +%}
{% include "machine.js" +%}
{% include "marking.js" +%}
{% include "forms.js" +%}
